# A job's curves, from x = 0. The first line of the data also gives the axis labels, and the logarithmic axes as the
# sum of 1 for x and 2 for y.
stats data index 0 using (x_label = strcol(9), y_label = strcol(10), scale = int($11), 0) nooutput
eval start
if (scale & 1) {
    set logscale x
} else {
    set xrange [0:*]
}
if (scale & 2) {
    set logscale y
    set format y '%.0e'
}
set xlabel x_label
set ylabel y_label
plot for [i = 1:series] data index i using 1:2 with linespoints linetype i pointnumber 8 title columnhead(1)
