SELECT count(*), sum(p.v1 * s.v2), max(s.id4) FROM probes p JOIN small s USING (id1)
