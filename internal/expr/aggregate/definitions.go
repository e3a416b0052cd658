package aggregate

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

var definitions = slices.Concat(general(), collections(), statistics(), orderedSets(), windows())

func define(names, arguments string, bind binder, doc string) Definition {
	return Definition{Names: strings.Fields(names), Arguments: arguments, Doc: doc, bind: bind}
}

func general() []Definition {
	return []Definition{
		define("count", "* | value", bindCount, "The number of rows, or of values that are not NULL."),
		define("count_if", "condition", bindCountIf, "The number of rows for which the condition is true."),
		define("approx_count_distinct approx_distinct", "value", bindApproxDistinct, "The number of distinct values, with a standard error of 1.6%."),
		define("sum", "number | interval", bindSum, "The sum."),
		define("avg mean", "number | interval", bindAvg, "The arithmetic mean."),
		define("min", "value", bindExtreme(-1), "The lowest value."),
		define("max", "value", bindExtreme(1), "The highest value."),
		define("min_by arg_min", "value, key", bindExtremeBy(-1), "The value in the row with the lowest key."),
		define("max_by arg_max", "value, key", bindExtremeBy(1), "The value in the row with the highest key."),
		define("any_value", "value", bindPositional(pickRule{}), "One of the values that are not NULL."),
		define("first", "value", bindPositional(pickRule{keepNulls: true}), "The value in the first row."),
		define("last", "value", bindPositional(pickRule{keepNulls: true, last: true}), "The value in the last row."),
		define("bool_and every", "boolean", bindLogic(func(a, b bool) bool { return a && b }), "Whether all values are true."),
		define("bool_or", "boolean", bindLogic(func(a, b bool) bool { return a || b }), "Whether any value is true."),
		define("bit_and", "integer", bindBitwise(func(a, b int64) int64 { return a & b }), "The bitwise AND."),
		define("bit_or", "integer", bindBitwise(func(a, b int64) int64 { return a | b }), "The bitwise OR."),
		define("bit_xor", "integer", bindBitwise(func(a, b int64) int64 { return a ^ b }), "The bitwise exclusive OR."),
	}
}

func collections() []Definition {
	return []Definition{
		define("string_agg listagg", "text [, delimiter]", bindStringAgg, "The values joined by the delimiter."),
		define("array_agg", "value", bindList(false, false), "An array of the values, NULLs included."),
		define("collect_list", "value", bindList(true, false), "An array of the values that are not NULL; empty for none."),
		define("collect_set", "value", bindList(true, true), "An array of the distinct values that are not NULL; empty for none."),
		define("json_agg", "value", bindJSON(vector.JSONType, 1), "A json array of the values."),
		define("jsonb_agg", "value", bindJSON(vector.JSONBType, 1), "A jsonb array of the values."),
		define("json_object_agg", "key, value", bindJSON(vector.JSONType, 2), "A json object of the pairs."),
		define("jsonb_object_agg", "key, value", bindJSON(vector.JSONBType, 2), "A jsonb object of the pairs."),
	}
}

func statistics() []Definition {
	return []Definition{
		define("var_samp variance", "number", dispersion{sample: true}.bind, "The sample variance."),
		define("var_pop", "number", dispersion{}.bind, "The population variance."),
		define("stddev_samp stddev std", "number", dispersion{sample: true, root: true}.bind, "The sample standard deviation."),
		define("stddev_pop", "number", dispersion{root: true}.bind, "The population standard deviation."),
		define("skewness", "number", bindMoments(skewness), "The population skewness."),
		define("kurtosis", "number", bindMoments(kurtosis), "The population excess kurtosis."),
		define("corr", "y, x", bindComoments(corr), "The correlation coefficient."),
		define("covar_samp", "y, x", bindComoments(covarSamp), "The sample covariance."),
		define("covar_pop", "y, x", bindComoments(covarPop), "The population covariance."),
		define("regr_count", "y, x", bindPairCount(), "The number of rows in which neither is NULL."),
		define("regr_avgx", "y, x", bindComoments(regrAvgX), "The mean of x."),
		define("regr_avgy", "y, x", bindComoments(regrAvgY), "The mean of y."),
		define("regr_sxx", "y, x", bindComoments(regrSXX), "The sum of squares of x about its mean."),
		define("regr_syy", "y, x", bindComoments(regrSYY), "The sum of squares of y about its mean."),
		define("regr_sxy", "y, x", bindComoments(regrSXY), "The sum of products of x and y about their means."),
		define("regr_slope", "y, x", bindComoments(regrSlope), "The slope of the least-squares line."),
		define("regr_intercept", "y, x", bindComoments(regrIntercept), "The intercept of the least-squares line."),
		define("regr_r2", "y, x", bindComoments(regrR2), "The square of the correlation coefficient."),
		define("median", "number | interval", bindMedian, "The middle value, interpolated."),
		define("percentile_approx approx_percentile", "value, fraction [, accuracy]", bindApproxPercentile, "The same as percentile_disc: exact at any accuracy."),
	}
}

func orderedSets() []Definition {
	list := []Definition{
		define("percentile_cont percentile quantile_cont", "number, fraction", bindPercentileCont,
			"The value at a fraction, or an array of fractions, of the order, interpolated. Also with WITHIN GROUP."),
		define("percentile_disc quantile_disc", "value, fraction", bindPercentileDisc,
			"The first value at or after a fraction, or an array of fractions, of the order. Also with WITHIN GROUP."),
		define("mode", "value", bindMode, "The most frequent value; the first in order among equals. Also with WITHIN GROUP."),
	}
	for i := range list {
		list[i].withinGroup = list[i].bind
	}
	return list
}

func windows() []Definition {
	list := []Definition{
		define("row_number", "", bindRanking(RowNumber, vector.Int64Type), "The row's number in its partition, from 1."),
		ranking("rank", Rank, "The rank, with gaps.", func(s standing) vector.Value { return vector.Int64Value(int64(s.before + 1)) }),
		ranking("dense_rank", DenseRank, "The rank, without gaps.", func(s standing) vector.Value { return vector.Int64Value(int64(s.distinctBefore + 1)) }),
		ranking("percent_rank", PercentRank, "(rank - 1) / (rows - 1).", func(s standing) vector.Value {
			return vector.Float64Value(float64(s.before) / float64(max(s.rows, 1)))
		}),
		ranking("cume_dist", CumeDist, "The share of rows up to the last peer.", func(s standing) vector.Value {
			return vector.Float64Value(float64(s.before+s.peers+1) / float64(s.rows+1))
		}),
		define("ntile", "buckets", bindNtile, "The row's bucket, when the partition is divided evenly."),
		define("lag", "value [, offset [, default]]", bindNavigation(Lag, 1, 3), "The value in an earlier row."),
		define("lead", "value [, offset [, default]]", bindNavigation(Lead, 1, 3), "The value in a later row."),
		define("first_value", "value", bindNavigation(FirstValue, 1, 1), "The value in the frame's first row."),
		define("last_value", "value", bindNavigation(LastValue, 1, 1), "The value in the frame's last row."),
		define("nth_value", "value, n", bindNavigation(NthValue, 2, 2), "The value in the frame's nth row."),
	}
	for i := range list {
		list[i].Window = true
	}
	return list
}

// ranking defines a window function that also ranks a hypothetical row WITHIN GROUP.
func ranking(name string, kind WindowKind, doc string, hypothetical func(standing) vector.Value) Definition {
	result := hypothetical(standing{}).Type
	d := define(name, "", bindRanking(kind, result), doc)
	d.withinGroup = bindHypothetical(result, hypothetical)
	return d
}
