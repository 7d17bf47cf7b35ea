"""The smallest groups that a published figure may describe."""

FEWEST_STUDENTS = 10
# With fewer other universities than this, their median comes too close to being one rival's figure.
FEWEST_PEERS = 5
