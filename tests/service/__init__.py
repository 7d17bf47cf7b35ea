"""The job service. As a package, its shared servers stop when its tests end."""
