"""Offers a past solution or a hint: candidates by search, then one of them or none by a selector."""
