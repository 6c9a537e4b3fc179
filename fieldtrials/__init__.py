"""Fidelity cases made from real applications on loopback."""
