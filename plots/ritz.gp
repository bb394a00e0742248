# Ritz values in the complex plane. The label is the restart.
height = 460
rows = 0
eval start
unset key
stats data index 1 every ::1 using (int(strcol(3))) nooutput
set palette defined (0 '#fde725', 1 '#5ec962', 2 '#21918c', 3 '#3b528b', 4 '#440154')
set cbrange [0.5:STATS_max + 0.5]
set cbtics ceil(STATS_max / 8.0)
set cblabel 'Restart'
set xtics font ',12'
set ytics font ',12'
set xlabel 'Real part'
set ylabel 'Imaginary part'
set offsets graph 0.03, graph 0.03, graph 0.03, graph 0.03
plot data index 1 every ::1 using 1:2:(int(strcol(3))) with points pointtype 7 pointsize 0.8 palette, \
     data index 1 every ::1 using 1:2 with points pointtype 6 pointsize 0.8 linewidth 0.5 linecolor rgb '#555555'
