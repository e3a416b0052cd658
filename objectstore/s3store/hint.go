package s3store

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

// hintTimeout keeps a caller from waiting out a long back-off for what it can do without.
const hintTimeout = 2 * time.Second

// PutHint implements objectstore.Store.
func (s *service) PutHint(ctx context.Context, at objectstore.Location, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	return s.PutIfAbsent(ctx, at, data)
}
