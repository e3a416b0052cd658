SELECT count(*), sum(p.v1 * b.v2), sum(b.id2), max(b.id5), max(b.id6) FROM probes p JOIN big b USING (id3)
