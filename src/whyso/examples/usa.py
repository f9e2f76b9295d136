"""The 48 adjoining states: rough positions, and the borders that are longer than a point."""

# Each border stands once. The crowded north-east is spread out, so that it can be drawn.
_STATES = """
ME -69 46 NH|WA -121 47.5 OR ID|FL -82 28 GA AL|CA -120 37 OR NV AZ|TX -99 31 NM OK AR LA
ND -100 47.5 MT SD MN|NH -70.5 43.6 VT MA|OR -121 44 NV ID|GA -83.5 32.5 AL TN NC SC
AZ -112 34 NV UT NM|LA -92 30.5 AR MS|MN -94.5 46.5 SD IA WI|VT -73.5 45.3 MA NY
ID -114.5 44.5 NV UT WY MT|SC -79.5 33.3 NC|NM -106 34 CO OK|MS -90 32.8 AR TN AL
WI -90 44.7 IA IL MI|MA -71.5 41.9 NY CT RI|MT -109.5 47 WY SD|NC -78.5 35.5 TN VA
NV -117 39.5 UT|AL -86.7 32 TN|MI -85 44 IN OH|RI -67.5 40.3 CT|CT -71.5 39.7 NY
UT -111.5 39.5 CO WY|OK -97.5 35.5 CO KS MO AR|SD -100 44.5 WY NE IA|NY -76.5 43.3 NJ PA
VA -79.5 37.5 TN KY WV MD|WY -107.5 43 CO NE|AR -92.5 35 MO TN|OH -83 41.2 IN KY WV PA
NJ -74.5 40.3 PA DE|CO -105.5 39 NE KS|IA -93.5 42 NE MO IL|DE -72.5 37.3 PA MD
MD -76.5 38.4 PA WV|PA -78.5 41 WV|WV -81.5 39 KY|IN -86.3 40.3 IL KY|NE -100 41.5 KS MO
KS -98 38.5 MO|IL -89.5 40.3 MO KY|TN -86.5 35.5 MO KY|KY -85 37.7 MO|MO -92.5 38.3
"""
_ROWS = [row.split() for row in _STATES.strip().replace("\n", "|").split("|")]
PLACES = {name: (float(x), float(y)) for name, x, y, *_ in _ROWS}
NEIGHBOURS = {name: others for name, _, _, *others in _ROWS}
BORDERS = [(name, other) for name, others in NEIGHBOURS.items() for other in others]
