# What all plots share. To draw one again from the data that `quarkmark report --plots DIR` leaves, run there:
#
#     gnuplot -e "name = 'rate_1'; format = 'pdf'" plots/style.gp plots/rate.gp
#
# The data's first block is one line about the plot. A block for each series follows, and then one of marks. Each is
# headed by its name, and has the columns x, y, label, note, low and high.

data = name . '.dat'
set encoding utf8
set datafile separator tab
stats data index 0 using (heading = strcol(1), unit = strcol(2), series = int($3), marks = int($4), \
                          x_least = $5, x_most = $6, y_least = $7, y_most = $8, 0) nooutput
mark_block = series + 1

# Each script sets the `height` of its graph in pixels and the `rows` of its key, and then begins with: eval start
width = 640
height = 400
rows = series
start = "height = height + 18 * rows; \
         if (format eq 'pdf') { \
             set terminal pdfcairo noenhanced size width / 100.0, height / 100.0 font 'sans,13' \
         } else { \
             set terminal svg noenhanced size width, height dynamic name name font 'Arial,14' background 'white' \
         }; \
         set output name . '.' . format; \
         set bmargin at screen (62.0 + 18 * rows) / height; \
         set title heading font (strlen(heading) > 55 ? ',12' : ',15')"

# The colours of Okabe and Ito, which stay distinct under colour blindness. Shapes tell the series apart as well.
colour(i) = int(word('0x0072b2 0xd55e00 0x009e73 0xcc79a7 0xe69f00 0x56b4e9 0x000000', (i - 1) % 7 + 1))
shape(i) = int(word('7 5 9 13 11', (i - 1) % 5 + 1))
do for [i = 1:series] {
    set linetype i linecolor rgb colour(i) linewidth 2 pointtype shape(i) pointsize 0.8
}
set border 3 linecolor rgb '#555555'
set tics nomirror out scale 0.7 textcolor rgb 'black'
set xtics offset 0, 0.4
set xlabel offset 0, 0.9
set grid linecolor rgb '#dddddd' dashtype solid
set key at screen 0.09, screen 0.01 left bottom vertical Left reverse samplen 2 font ',12'

# For horizontal bars, whose x is their place from the top: eval bars
bars = "set yrange [x_most + 0.8:-0.8]; set xrange [0:1.18 * y_most]; set ytics scale 0 font ',12'; \
        set lmargin at screen 0.36; set title offset screen -0.16, 0; set grid noytics; \
        set style fill solid noborder; \
        plot for [i = 1:series] data index i using 2:1:(0):2:($1 - 0.42):($1 + 0.42):ytic(3) \
                 with boxxyerror linetype i title columnhead(1), \
             for [i = 1:series] data index i every ::1 using 2:1:(strcol(4)) \
                 with labels left offset 0.5, 0 font ',12' notitle"
with_bars = 140 + 19 * (x_most + 1)
