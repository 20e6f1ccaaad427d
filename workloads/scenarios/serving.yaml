# Disaggregated serving, with a segment for each group of nodes.
# Compare with --columns segment=, which leaves that column unread; docs/what-ifs.md has the results.
cluster: serving-cluster.yaml
trace: serving.csv
