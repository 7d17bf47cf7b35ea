"""Tables too large for memory: batch in, mergeable statistics out, on one machine or on many."""
