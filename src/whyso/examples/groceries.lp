% Bag groceries with production rules: check the order, then large things, then small ones.
% Within a context, the first rule in the file that can fire does.

#show packed/2.
#say packed(Item, Bag) "{Item} is in bag {Bag}".
#say waiting(Item) "{Item} is not yet packed".
#say open(Bag) "Bag {Bag} is open".
#say room(Bag, Free) "Bag {Bag} has room for {Free} more".

% item(Name, Space that it takes, Kind)
item(bread, 2, soft).       item(lemonade, 4, bottle).   item(crisps, 3, soft).
item(cereal, 4, box).       item(washing_powder, 4, box).
item(ice_cream, 2, frozen). item(jam, 1, jar).           item(peas, 1, frozen).

waiting(bread). waiting(crisps). waiting(cereal). waiting(washing_powder).
waiting(ice_cream). waiting(jam). waiting(peas).
open(1).

room(Bag, 9 - Used) :- open(Bag), Used = #sum { Space, I : packed(I, Bag), item(I, Space, _) }.
fits(I, Bag) :- waiting(I), item(I, Space, _), room(Bag, Free), Space <= Free.
large(I) :- waiting(I), item(I, Space, _), Space >= 4.

#context checking.
[a drink with crisps] #when waiting(crisps), not waiting(lemonade) => add waiting(lemonade).
[order checked] #when => enter large_things.

#context large_things.
[bottles first] #when large(I), item(I, _, bottle), fits(I, B) => delete waiting(I), add packed(I, B).
[large thing] #when large(I), fits(I, B) => delete waiting(I), add packed(I, B).
[new bag] #when large(_), open(B), Next = B + 1 => delete open(B), add open(Next).
[large things done] #when => enter small_things.

#context small_things.
[keep it cold] #when waiting(I), item(I, _, frozen) => add insulated(I).
[hard before soft] #when fits(I, B), not item(I, _, soft) => delete waiting(I), add packed(I, B).
[soft on top] #when fits(I, B) => delete waiting(I), add packed(I, B).
[another bag] #when waiting(_), open(B), Next = B + 1 => delete open(B), add open(Next).
