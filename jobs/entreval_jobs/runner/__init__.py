"""Running the ledger's jobs, in an embedded server's processes or on Celery workers.

A run goes stage by stage. A planning unit lists each stage's units, and the stage's last unit
adds the next planning unit. So all of a kind's code runs under a lease, on a worker.

Each owner has one message at a time in each queue: a turn. The worker that takes it claims a few
units of the owner's least recently served run, and sends the owner's next turn to the back of the
queue before it starts on them. Idle workers therefore join in at once, and busy ones go round the
owners. A turn can be taken once, so sending it again is harmless.
"""
