"""The sources of the methods, in the Vancouver style. A report lists those that it used."""

REFERENCES = {
    "berger": "Berger RL. Multiparameter hypothesis testing and acceptance sampling. "
    "Technometrics. 1982;24(4):295–300.",
    "bossuyt": "Bossuyt PM, Reitsma JB, Bruns DE, et al. STARD 2015: an updated list of essential "
    "items for reporting diagnostic accuracy studies. BMJ. 2015;351:h5527.",
    "bunch": "Bunch PC, Hamilton JF, Sanderson GK, Simmons AH. A free-response approach to the "
    "measurement and characterization of radiographic-observer performance. J Appl Photogr Eng. "
    "1978;4(4):166–171.",
    "chakraborty": "Chakraborty DP, Berbaum KS. Observer studies involving detection and "
    "localization: modeling, analysis, and validation. Med Phys. 2004;31(8):2313–2330.",
    "clopper": "Clopper CJ, Pearson ES. The use of confidence or fiducial limits illustrated in "
    "the case of the binomial. Biometrika. 1934;26(4):404–413.",
    "delong": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics. "
    "1988;44(3):837–845.",
    "dorfman": "Dorfman DD, Alf E. Maximum-likelihood estimation of parameters of "
    "signal-detection theory and determination of confidence intervals: rating-method data. "
    "J Math Psychol. 1969;6:487–496.",
    "fleiss": "Fleiss JL. Measuring nominal scale agreement among many raters. Psychol Bull. "
    "1971;76(5):378–382.",
    "gallas": "Gallas BD, Bandos A, Samuelson F, Wagner RF. A framework for random-effects ROC "
    "analysis: biases with the bootstrap and other variance estimators. Commun Stat Theory "
    "Methods. 2009;38(15):2586–2603.",
    "gwet": "Gwet KL. Computing inter-rater reliability and its variance in the presence of high "
    "agreement. Br J Math Stat Psychol. 2008;61(1):29–48.",
    "hillis": "Hillis SL. A comparison of denominator degrees of freedom methods for multiple "
    "observer ROC analysis. Stat Med. 2007;26(3):596–619.",
    "holm": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat. "
    "1979;6(2):65–70.",
    "mcclish": "McClish DK. Analyzing a portion of the ROC curve. Med Decis Making. "
    "1989;9(3):190–195.",
    "metz": "Metz CE, Pan X. “Proper” binormal ROC curves: theory and maximum-likelihood "
    "estimation. J Math Psychol. 1999;43(1):1–33.",
    "obuchowski-clusters": "Obuchowski NA. Nonparametric analysis of clustered ROC curve data. "
    "Biometrics. 1997;53(2):567–578.",
    "obuchowski-rockette": "Obuchowski NA, Rockette HE. Hypothesis testing of diagnostic accuracy "
    "for multiple readers and multiple tests: an ANOVA approach with dependent observations. "
    "Commun Stat Simul Comput. 1995;24(2):285–308.",
    "obuchowski-split-plot": "Obuchowski NA, Gallas BD, Hillis SL. Multi-reader ROC studies with "
    "split-plot designs: a comparison of statistical methods. Acad Radiol. "
    "2012;19(12):1508–1517.",
    "phipson": "Phipson B, Smyth GK. Permutation P-values should never be zero: calculating exact "
    "P-values when permutations are randomly drawn. Stat Appl Genet Mol Biol. "
    "2010;9(1):Article 39.",
    "schuetz": "Schuetz GM, Schlattmann P, Dewey M. Use of 3×2 tables with an intention to "
    "diagnose approach to assess clinical performance of diagnostic tests: meta-analytical "
    "evaluation of coronary CT angiography studies. BMJ. 2012;345:e6717.",
    "schuirmann": "Schuirmann DJ. A comparison of the two one-sided tests procedure and the power "
    "approach for assessing the equivalence of average bioavailability. J Pharmacokinet "
    "Biopharm. 1987;15(6):657–680.",
    "shrout": "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater "
    "reliability. Psychol Bull. 1979;86(2):420–428.",
    "swensson": "Swensson RG. Unified measurement of observer performance in detecting and "
    "localizing target objects on images. Med Phys. 1996;23(10):1709–1725.",
    "westfall": "Westfall PH, Krishen A. Optimally weighted, fixed sequence and gatekeeper "
    "multiple testing procedures. J Stat Plan Inference. 2001;99(1):25–40.",
}
