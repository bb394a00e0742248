# Rate against the size of a lattice's fields. The marks are the caches.
eval start
set logscale x
set xlabel 'Size of the fields, MB'
set ylabel unit
left = x_least / 2
right = x_most * 2
if (marks > 0) {
    stats data index mark_block every ::1 using 1 nooutput
    left = left < STATS_max / 2 ? left : STATS_max / 2
    right = right > STATS_max * 5 ? right : STATS_max * 5
}
set xrange [left:right]
set yrange [0:1.25 * y_most]
set y2range [0:1]
plot data index mark_block every ::1 using 1:2 axes x1y2 with impulses linecolor rgb '#777777' dashtype 2 notitle, \
     data index mark_block every ::1 using 1:(0.96):(strcol(3) . ', ' . strcol(4)) axes x1y2 \
         with labels left offset 0.4, 0 font ',12' textcolor rgb '#555555' notitle, \
     for [i = 1:series] data index i using 1:2 with linespoints linetype i title columnhead(1), \
     for [i = 1:series] data index i every ::1 using 1:2:(strcol(3)) \
         with labels offset 0, (i == series && i > 1 ? -0.9 : 0.9) font ',11' textcolor rgb colour(i) notitle
