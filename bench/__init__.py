"""Runs deltasql and its peers on the same files, checks their answers, and reports ratios. See docs/performance.md."""
