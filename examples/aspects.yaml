aspects:
  - name: room
    description: The bed, the bathroom, the view and how much space there is
  - name: cleanliness
    description: Dirt, dust, stains and smells, or how spotless it is
  - name: staff
    description: Reception, check-in, and how friendly and helpful people are
  - name: breakfast
    description: The buffet, coffee and other food
  - name: location
    description: The neighbourhood, and the walk to the station, beach or centre
  - name: noise
    description: Traffic, thin walls, and how quiet or loud it is at night
  - name: price
    description: What it costs, extra fees and value for money
  - name: general
    description: Overall opinion, or anything else
    catch_all: true
