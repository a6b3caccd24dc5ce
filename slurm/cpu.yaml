# Two CPU nodes, to try the machinery with quickstart. docs/cluster.md explains each key.
partition: null
account: null
time: "01:00:00"
nodes: 2
cpus: 2
memory: 8G
warning_minutes: 5
template: job.sh.jinja
