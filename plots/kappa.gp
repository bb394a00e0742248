# Time to solution against the hopping parameter.
eval start
if (y_most > 20 * y_least) {
    set logscale y
} else {
    set yrange [0:1.1 * y_most]
}
set xlabel 'κ'
set ylabel 'Time to solution, s'
set offsets graph 0.03, graph 0.03, 0, 0
plot for [i = 1:series] data index i using 1:2 with linespoints linetype i title columnhead(1)
