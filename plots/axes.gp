# The best that each value of each axis allows.
height = with_bars
rows = 0
eval start
unset key
set xlabel 'Speed, % of the best'
set xtics 0, 20, 100
do for [i = 1:series] {
    set linetype i linecolor rgb colour(i % 2 ? 1 : 6)
}
eval bars
