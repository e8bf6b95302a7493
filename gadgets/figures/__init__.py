"""Pure functions from results to Plotly figures. Plain dicts are far quicker than graph objects."""
