SELECT count(*), sum(p.v1 * m.v2), sum(m.id2), max(m.id4) FROM probes p JOIN medium m USING (id5)
