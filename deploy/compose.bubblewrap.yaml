# Add with `--file compose.yaml --file compose.bubblewrap.yaml`. It lets bubblewrap make its namespaces and mounts.
x-bubblewrap: &bubblewrap
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

services:
  bot: *bubblewrap
  worker: *bubblewrap
