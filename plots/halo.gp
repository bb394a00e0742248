# Bandwidth against the size of a message.
eval start
set logscale xy
set xlabel 'Message, bytes'
set ylabel 'GB/s from each rank'
plot for [i = 1:series] data index i using 1:2 with linespoints linetype i title columnhead(1)
