% Tell seven animals apart, after the rules that Winston's textbook made well known.

#say is(X, Kind) "{X} is a {Kind}".
#say mammal(X) "{X} is a mammal".
#say bird(X) "{X} is a bird".
#say carnivore(X) "{X} is a carnivore".
#say ungulate(X) "{X} is an ungulate".
#say has(X, Feature) "{X} has {Feature}".
#say does(X, Habit) "{X} {Habit}".

#ask has(X, Feature) "Does {X} have {Feature}?".
#ask does(X, Habit).

[hair] mammal(X) :- has(X, hair).
[milk] mammal(X) :- does(X, "gives milk").
[feathers] bird(X) :- has(X, feathers).
[eggs] bird(X) :- does(X, flies), does(X, "lays eggs").

[meat] carnivore(X) :- mammal(X), does(X, "eats meat").
[hunter] carnivore(X) :-
    mammal(X), has(X, claws), has(X, "pointed teeth"), has(X, "forward eyes").
[hooves] ungulate(X) :- mammal(X), has(X, hooves).
[cud] ungulate(X) :- mammal(X), does(X, "chews cud").

[cheetah] is(X, cheetah) :- carnivore(X), has(X, spots), does(X, "runs fast").
[tiger] is(X, tiger) :- carnivore(X), has(X, stripes).
[giraffe] is(X, giraffe) :- ungulate(X), has(X, "a long neck"), has(X, spots).
[zebra] is(X, zebra) :- ungulate(X), has(X, stripes).
[rhea] is(X, rhea) :- bird(X), not does(X, flies), has(X, "a long neck").
[penguin] is(X, penguin) :- bird(X), not does(X, flies), does(X, swims).
[petrel] is(X, petrel) :- bird(X), does(X, flies), does(X, swims).

has(swifty, hair).
has(swifty, claws).
has(swifty, "pointed teeth").
has(swifty, "forward eyes").
has(swifty, spots).
does(swifty, "runs fast").

has(splashy, feathers).
does(splashy, swims).
