% A heating allowance. The scheme and its applicants are made up.

#table applicant "applicants.csv".   % applicant(P), and age(P, 71) and so on for each column
#facts income "incomes.csv".         % income(P, Source, Monthly), a fact for each row
#show award/2.

#say award(P, Amount) "{P} is awarded {Amount}".
#say eligible(P) "{P} is eligible".
#say resident(P) "{P} counts as a resident".
#say low_income(P) "{P} has a low income".
#say yearly_income(P, Total) "{P} has {Total} a year".
#say limit(P, Limit) "the limit for {P} is {Limit}".
#say vulnerable(P) "{P} is vulnerable".
#say excluded(P) "{P} is excluded".
#say applicant(P) "{P} applied".
#say income(P, Source, Monthly) "{P} gets {Monthly} a month from {Source}".

[1 eligibility] eligible(P) :- resident(P), low_income(P), not excluded(P).

[2a residence] resident(P) :- moved_in(P, Day), Day <= "2025-10-01".
[2b refugees] resident(P) :- status(P, refugee).

[3a income] yearly_income(P, 12 * Monthly) :-
    applicant(P), Monthly = #sum { Amount : income(P, Source, Amount), Source != "child benefit" }.
[3b limit] limit(P, 16800.50 + 4200 * (Size - 1)) :- household_size(P, Size).
[3c means test] low_income(P) :- yearly_income(P, Total), limit(P, Limit), Total <= Limit.

[4a savings] excluded(P) :- savings(P, Savings), Savings > 16000, not vulnerable(P).
[4b students] excluded(P) :- status(P, student), household_size(P, 1).

[5a age] vulnerable(P) :- age(P, Age), Age >= 75.
[5b disability] vulnerable(P) :- disabled(P, yes).

[6a usual rate] award(P, round(Bill * 0.25, 2)) :-
    eligible(P), heating_bill(P, Bill), not vulnerable(P).
[6b higher rate] award(P, round(Bill * 0.4, 2)) :-
    eligible(P), heating_bill(P, Bill), vulnerable(P).

[7 adults only] :- applicant(P), age(P, Age), Age < 18.
