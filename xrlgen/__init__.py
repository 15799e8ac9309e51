"""Turns XRL interface files into typed C++ stubs.

A file passes through preprocess, lexer and parser to become the model, which stubs and xrls print.
"""
