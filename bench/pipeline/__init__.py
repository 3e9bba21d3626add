"""The pipeline, on real processes: throughput, latency, idle memory and the write lock's ceiling."""
