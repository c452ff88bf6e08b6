aspects:
  - name: morning
    description: morning
    # about 3 reviews, such as:
    #   Trains rumble past from five in the morning.
    #   Fresh croissants and fruit every morning.
    #   The receptionist found us a doctor at midnight.
  - name: night
    description: night
    # about 4 reviews, such as:
    #   So peaceful at night that we slept with the window open.
    #   The walls are thin, and we heard our neighbours all night.
    #   At 180 a night, that is far too expensive.
  - name: town
    description: town
    # about 3 reviews, such as:
    #   The old town is a short walk away.
    #   I was in town for a conference.
    #   Right opposite the main station, so getting anywhere is easy.
