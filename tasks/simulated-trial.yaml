description: "Simulated data: no model ran, and no user exists."
type: outcomes
outcomes: demo/trial/trial.csv
users: 10000
