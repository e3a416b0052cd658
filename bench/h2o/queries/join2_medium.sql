SELECT count(*), sum(p.v1 * m.v2), max(m.id4), max(m.id5) FROM probes p JOIN medium m USING (id2)
