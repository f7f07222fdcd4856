"""Turns what an earlier release stored or exported into today's shape, so that no other code knows an older one.

There is a module for each kind of document. Each upgrade runs on reading, leaves today's documents as they are, and
never changes what is stored. Changes to the tables themselves are in `store/migrations/`.
"""
