/** The part of jStat that passk uses. The package ships no types. */
declare module 'jstat' {
  const jStat: {
    normal: { cdf(x: number, mean: number, sd: number): number };
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
    hypgeom: { pdf(drawnSuccesses: number, population: number, successes: number, draws: number): number };
  };
  export default jStat;
}
