# Efficiency with a fixed number of sites for each rank.
rows = series + 1
eval start
set logscale x 2
set xlabel 'Ranks'
set ylabel 'Efficiency, %'
set xrange [x_least / 1.1:x_most * 1.1]
set yrange [0:1.1 * y_most]
plot 100 linecolor rgb '#777777' dashtype 2 title 'ideal', \
     for [i = 1:series] data index i using 1:2 with linespoints linetype i title columnhead(1)
