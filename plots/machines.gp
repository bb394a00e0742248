# Machines side by side, a group of bars for each case.
height = with_bars
eval start
set xlabel 'Speed, % of the fastest'
set xtics 0, 20, 100
eval bars
