package parquet

// Bequeath tells the cache of the finished copy, which is the object: of its footer, and
// of the pages that lookups have kept and that it shares with the original.
func (p *Patch) Bequeath(o Object, version string) error {
	if p.cache == nil || p.file.kept == nil {
		return nil
	}
	name, err := o.cacheKey()
	if err != nil {
		return err
	}
	heir, err := o.parse(p.written.footer)
	if err != nil {
		return err
	}
	p.cache.put(footerKey{object: name, version: version, size: o.Size}, heir)
	for _, group := range p.written.groups {
		for i := range group.chunks {
			if chunk := &group.chunks[i]; chunk.copied != nil {
				p.bequeathPages(heir.footer, chunk)
			}
		}
	}
	return nil
}

func (p *Patch) bequeathPages(heir *footer, chunk *writtenChunk) {
	bequeath := func(offset int64) {
		old := p.file.keptAt(chunk.copied.from + offset)
		if old == nil {
			return
		}
		page := &keptPage{header: old.header, data: old.data, values: old.values, isText: old.isText}
		page.header.offset = chunk.offset + offset
		page.strings.Store(old.strings.Load())
		heir.keep(page.header.offset, page)
	}
	if chunk.dictionarySize > 0 {
		bequeath(0)
	}
	for _, page := range chunk.pages {
		bequeath(chunk.dictionarySize + page.offset)
	}
}
