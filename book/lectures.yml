# The slides and problem sheets, which tools/slides.py cuts from the rendered pages.
# A slide is [minutes, heading, page, CSS selector], and a problem is [page, label].
# A selector that does not match exactly one part of its page stops the build.
lecture-1:
  title: Full rank is not enough
  slides:
    - [8, "Which stop has the smallest singular value?", index, "#fig-index-1:-soup-contains('steepness')"]
    - [7, A random layer and least squares, elm, "#def-elm"]
    - [7, An ELM at work, elm, "#fig-elm-1"]
    - [10, Why random units can work, elm, "#thm-monte-carlo"]
    - [7, The pseudoinverse, elm, "#def-pinv"]
    - [8, What the fit minimises, elm, "#thm-least-squares"]
    - [7, The sigmoid gives full rank, full-rank, "#thm-full-rank"]
    - [7, But the rank can be too close for float64, full-rank, "#fig-full-rank-1"]
    - [8, At full rank the pseudoinverse is continuous, continuity, "#thm-continuity"]
    - [8, "Where the rank drops, it is not", continuity, "#example-one"]
    - [8, "The closer to a lower rank, the larger it is", bounds, "#thm-blow-up"]
  problems:
    - [elm, ex-elm-set]
    - [full-rank, ex-rank-set]
    - [continuity, ex-cont-set]
lecture-2:
  title: Estimation error and leverage
  slides:
    - [8, "Can a fit fail without noise?", misfit, "#fig-misfit-1:-soup-contains('best approximation')"]
    - [8, The variance of a prediction, bounds, "#thm-variance"]
    - [7, Two quantities, misfit, "#def-misfit"]
    - [14, One inequality, misfit, "#thm-misfit"]
    - [8, Where the estimation error comes from, misfit, "#prop-misfit"]
    - [8, Large weights saturate the units, initial-range, "#fig-initial-range-1:-soup-contains('twelve seeds')"]
    - [8, More units scatter the predictions, width, "#fig-width-1:-soup-contains('200 training houses')"]
    - [10, Every cause on every table, crossed, "#fig-crossed-1:-soup-contains('Every cause')"]
    - [7, One quantity sorts the fits, crossed, "#fig-crossed-2:-soup-contains('one rising band')"]
    - [7, Add rows where the leverage is highest, misfit, "#fig-misfit-3:-soup-contains('added row')"]
  problems:
    - [bounds, ex-bounds-set]
    - [misfit, ex-misfit-set]
    - [initial-range, ex-range-set]
lecture-3:
  title: Seeing it and curing it
  slides:
    - [12, "Which monitor sorts the fits?", monitoring, "#fig-monitoring-1:-soup-contains('ROC curve')"]
    - [12, Leave-one-out costs one fit, monitoring, "#thm-loo"]
    - [8, Regularisation at work, cures, "#fig-cures-1:-soup-contains('Ridge regression')"]
    - [8, Ridge regression is a filter, cures, "#thm-ridge"]
    - [6, "How many samples are enough?", guarantee, "#fig-guarantee-1:-soup-contains('random points')"]
    - [5, A sum of random matrices, guarantee, "#lem-chernoff"]
    - [16, Enough samples, guarantee, "#thm-enough-samples"]
    - [7, Sampling by leverage, guarantee, "#thm-leverage-sampling"]
    - [6, Test points from elsewhere, guarantee, "#fig-guarantee-2:-soup-contains('fallback')"]
    - [5, What is only measured, guarantee, "#fig-guarantee-3:-soup-contains('is a table')"]
  problems:
    - [monitoring, ex-monitor-set]
    - [cures, ex-cures-set]
    - [guarantee, ex-guarantee-set]
