# Each kernel under the machine's ceilings. The mark is the bandwidth and the arithmetic rate.
rows = (series + 1) / 2
eval start
stats data index mark_block every ::1 using (bandwidth = $1, peak = $2, 0) nooutput
ridge = peak / bandwidth
set key maxrows rows
set logscale xy
set xlabel 'Nominal flop for each byte moved'
set ylabel 'GFLOP/s'
left = (x_least < ridge / 4 ? x_least : ridge / 4) / 1.6
right = (x_most > ridge * 4 ? x_most : ridge * 4) * 1.6
bottom = (y_least < bandwidth * left ? y_least : bandwidth * left) / 1.3
set xrange [left:right]
set yrange [bottom:(y_most > peak ? y_most : peak) * 1.8]
if (right / left < 1e5) {
    set xtics ()
    set ytics ()
    do for [power = -3:7] {
        set for [digit in '1 2 5'] xtics add (digit * 10.0**power)
        set for [digit in '1 2 5'] ytics add (digit * 10.0**power)
    }
}
set arrow from left, bandwidth * left to ridge, peak nohead linewidth 2 linecolor rgb '#555555'
set arrow from ridge, peak to right, peak nohead linewidth 2 linecolor rgb '#555555'
set label sprintf('Ceilings: %.0f GB/s, %.0f GFLOP/s', bandwidth, peak) at graph 0.02, 0.95 font ',12'
plot for [i = 1:series] data index i using 1:2 with points linetype i pointsize 1.1 title columnhead(1)
