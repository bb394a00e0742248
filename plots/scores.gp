# Suite scores, tuned and as default.
height = with_bars
eval start
set xlabel 'Score, ' . unit . ' (more is better)'
eval bars
