"""Real front ends, used by clicking on the application and on its copy."""
