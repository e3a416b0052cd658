package unique

import (
	"context"

	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// rivalry is a transaction's one check of an index against what others commit first.
//
// Its keys only say where to look: a key counts as repeated if the result has it twice. So those of
// statements that were rolled back do no harm, and when there are too many to list, any key may be one.
type rivalry struct {
	*rule
	own      probe.Collector
	unlisted bool
}

// require makes the commit depend on nobody else's having added the keys. Nil stands for any.
func (r *rule) require(ctx context.Context, session *txn.Session, keys *vector.Batch) error {
	name := "unique " + r.index.Name + " " + r.key.String()
	rivals, required := session.Required(r.table, name).(*rivalry)
	if !required {
		rivals = &rivalry{rule: r}
	}
	if keys == nil {
		rivals.unlisted = true
	} else {
		rivals.own.Add(keys)
	}
	if required {
		return nil
	}
	return session.Require(ctx, txn.Check{Table: r.table, Verify: rivals.verify, Name: name, State: rivals})
}

func (r *rivalry) verify(ctx context.Context, others txn.Others) error {
	added := probe.Added(others)
	if added.IsEmpty() {
		return nil
	}
	suspects := r.key.In(added)
	if !r.unlisted {
		suspects = r.own.Set(suspects)
	}
	if suspects.List() != nil {
		shared, err := r.prober.First(ctx, probe.Question{Wanted: suspects, Occur: probe.AtLeastOnce, As: r.key, In: added})
		if shared == nil {
			return err
		}
	}
	result, err := others.Result(ctx)
	if err != nil {
		return err
	}
	return r.refuse(r.repeatedIn(ctx, probe.All(result), suspects))
}
