# The time of one case, run by run. x is in seconds since 1970, and a label marks a change of variant.
rows = series + 1
eval start
span = x_most - x_least + 60
set xrange [x_least - 0.06 * span:x_most + 0.06 * span]
set xtics time font ',12' format (span < 600 ? "%H:%M:%S\n%d %b" : span < 4 * 86400 ? "%H:%M\n%d %b" : "%d %b\n%Y")
unset mxtics
set xlabel 'Start of the run, UTC' offset 0, 0.6
set ylabel 'Time of one application, ms'
set yrange [0:1.25 * y_most]
plot for [i = 1:series] data index i using 1:2:5:6 with yerrorlines linetype i title columnhead(1), \
     for [i = 1:series] data index i every ::1 using 1:(strcol(3) eq 'changed' ? $2 : NaN) \
         with points pointtype 6 pointsize 1.8 linecolor rgb 'black' notitle
