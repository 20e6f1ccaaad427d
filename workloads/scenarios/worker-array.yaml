# A head job plus workers as a job array, against the same workers in one allocation.
# Compare with --set workers=together; docs/what-ifs.md has the results.
cluster: h100-1024
fabric: {oversubscription: 4, reference: same}
traffic.profile: moe
generator: {profile: helios, span: 30d, utilisation: 0.8}
workers: array
