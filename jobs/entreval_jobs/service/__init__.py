"""What people can ask of the service. Each function takes its caller, and checks who that is."""
