"""The one way of a judged roll: gather modifiers, roll, judge, land."""
