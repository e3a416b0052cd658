SELECT count(*), count(m.id1), sum(p.v1), sum(m.v2), max(m.id5) FROM probes p LEFT JOIN medium m USING (id2)
