"""Timing scripts. Run them with: python -m benchmarks"""
