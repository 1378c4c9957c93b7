"""Measurements behind the docs: python -m benchmarks"""
