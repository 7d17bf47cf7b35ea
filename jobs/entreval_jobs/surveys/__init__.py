"""What the `quality` and `mentality` jobs share.

Both pass a frame of responses between their stages, with these columns:

    institution, row, response, student   who answered, as far as a result may say
    person                                the same text for one student's responses, else ""
    after                                 False in a survey from before the course
    straight-lining, speeding, duplicates, dropped
    used                                  whether the response is scored
    counted                               False in a university that the province's figures omit
    outcome                               1, 0 or NaN
    a0, a1, ...                           the answers, from 0 (worst) to 1
    s0, s1, ...                           the whole's score and each topic's, from 0 to 100
    held_out                              the pooled model's probability, had it not seen the row
"""
