package pattern

import (
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// match is a row whose first argument is text and whose second is a regular expression.
type match struct{ subject }

// matcher compiles each row's expression, with the flags in an argument unless that is negative.
type matcher struct {
	flagsArg    int
	flags       string
	takesGlobal bool
	memo        define.Memo[*regex]
}

func newMatcher(call *expr.Call, flagsArg int) *matcher {
	m := &matcher{flagsArg: flagsArg, takesGlobal: call.Func.Name == "regexp_replace" || call.Func.Name == "regexp_matches"}
	m.memo.Compile = m.compile
	if flagsArg == javaSyntax {
		m.flags = "j"
	}
	if flagsArg >= 0 {
		if flags, known := define.ConstantArg(call.Args[flagsArg]); known {
			m.flags = flags.Text
			m.flagsArg = noFlags
		}
	}
	return m
}

func (m *matcher) compile(pattern string) (*regex, error) { return compileRegex(pattern, m.flags) }

// get returns nil if the row has failed.
func (m *matcher) get(r *define.Row, pattern string) *regex {
	if m.flagsArg >= 0 {
		if flags := define.Arg[string](r, m.flagsArg); flags != m.flags {
			m.flags = strings.Clone(flags)
			m.memo = define.Memo[*regex]{Compile: m.compile}
		}
	}
	re, ok := m.memo.Get(r, pattern)
	if !ok {
		return nil
	}
	if re.global && !m.takesGlobal {
		r.Fail(sqlerr.InvalidParameterValue, `%s() does not support the "global" option`, r.Call.Func.Name)
		return nil
	}
	return re
}

func scalar[R vector.Element](flagsArg int, f func(*match) R) expr.KernelMaker {
	return define.PerCall(func(_ *expr.Env, call *expr.Call) expr.KernelMaker {
		compiler, m := newMatcher(call, flagsArg), &match{}
		return define.Of2(func(r *define.Row, text, pattern string) (result R) {
			if re := compiler.get(r, pattern); re != nil {
				m.subject = re.in(r, text)
				result = f(m)
			}
			return result
		})
	})
}

// listed adapts a function that gives an array, through define.Lists or define.TextLists.
func listed[E any](lists func(func(*define.Row, E)) expr.KernelMaker, flagsArg int, f func(*match, E)) expr.KernelMaker {
	return define.PerCall(func(_ *expr.Env, call *expr.Call) expr.KernelMaker {
		compiler, m := newMatcher(call, flagsArg), &match{}
		return lists(func(r *define.Row, elements E) {
			if re := compiler.get(r, define.Arg[string](r, 1)); re != nil {
				m.subject = re.in(r, define.Arg[string](r, 0))
				f(m, elements)
			}
		})
	})
}
