"""The fewest aircraft or people for a timetable."""
