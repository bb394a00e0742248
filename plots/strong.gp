# Speed-up on a fixed lattice.
rows = series + 1
eval start
set logscale xy 2
set xlabel 'Ranks'
set ylabel 'Speed-up'
set xrange [x_least / 1.1:x_most * 1.1]
plot x linecolor rgb '#777777' dashtype 2 title 'ideal', \
     for [i = 1:series] data index i using 1:2 with linespoints linetype i title columnhead(1)
